"""Kinds of image that we do not read, and the way from each to one that we do."""

from pathlib import Path

from harness.errors import UsageError

_RAW = ".3fr .arw .cr2 .cr3 .crw .dng .erf .iiq .mrw .nef .nrw .orf .pef .raf .rw2 .rwl"
_EXPORT = "Export it as PNG or TIFF"
_FIJI = "Open it in Fiji, and save the plane that you want as TIFF"
_SLICE = "Export the slice that you want as PNG or TIFF, as 3D Slicer does"
_TONE_MAP = "Tone-map it to PNG or TIFF, as GIMP and darktable do"
_KINDS = (
    (
        f"{_RAW} .sr2 .srw .x3f",
        "a camera raw file",
        "Develop it to a 16-bit TIFF, as darktable and RawTherapee do",
    ),
    (".raw", "raw sensor data", f"{_EXPORT} from the program that made it"),
    (".exr", "an OpenEXR image", _TONE_MAP),
    (".hdr", "a Radiance HDR image, or an ENVI or Analyze header", _EXPORT),
    (".pfm", "a portable float map", _TONE_MAP),
    (".jxl", "a JPEG XL image", "Convert it to PNG, as djxl does"),
    (".jxr .wdp", "a JPEG XR image", _EXPORT),
    (".psd .psb", "a Photoshop document", _EXPORT),
    (".xcf .kra .ora", "a painting program's document", _EXPORT),
    (".ico .icns .dds .pam .sgi .ras", "an icon, texture or rare bitmap", _EXPORT),
    (".dcm .dicom", "a DICOM image", _SLICE),
    (".nii .nii.gz", "a NIfTI volume", _SLICE),
    (".nrrd .mha .mhd .mrc", "a volume", _SLICE),
    (".czi .lif .nd2 .lsm .oib .oir .vsi .ims .dm3 .dm4", "a microscope's file", _FIJI),
    (
        ".svs .ndpi .mrxs .scn",
        "a whole-slide image",
        "Export a region as TIFF, as QuPath does",
    ),
    (".fits .fit", "a FITS image", _FIJI),
    (
        ".svg .eps .ai .emf .wmf",
        "a vector drawing",
        "Render it to PNG, as Inkscape does",
    ),
    (".pdf", "a PDF document", "Extract its images, as pdfimages -png does"),
    (
        ".mp4 .mov .avi .mkv .webm",
        "a video",
        "Save the frames that you want as PNG, as ffmpeg does",
    ),
)
UNREAD_PHOTOS = {suffix: what for each, what, _ in _KINDS for suffix in each.split()}


def refuse_unread(path: Path) -> None:
    name = path.name.lower()
    for suffixes, what, advice in _KINDS:
        if name.endswith(tuple(suffixes.split())):
            raise UsageError(f"it is {what}, which is not read. {advice}.")
