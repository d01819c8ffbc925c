name: skimage
