# The photos under --images, with the truth under --truth.
name: folder
