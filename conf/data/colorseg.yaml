name: colorseg
