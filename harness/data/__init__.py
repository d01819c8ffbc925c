"""Where photos and their truth come from: files, named sets and generated scenes."""
