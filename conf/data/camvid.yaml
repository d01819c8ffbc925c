name: camvid
ignore: 11
