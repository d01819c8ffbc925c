description: Whether the colour space still matters once the classifier is flexible.
grid:
  - algorithm: [threshold, logistic, gaussian, histogram, nearest, forest]
    space: &whole [rgb, hsv, lab, luv, ycbcr, cmyk, optical_density]
  - {algorithm: threshold, space: *whole, box: true}
  - {algorithm: [threshold, histogram, forest], space: [gray, nrgb, exg, exgr, hed]}
  - {algorithm: nearest, distance: [angle, angle_lifted, ray, mix_intensity]}
claims:
  K1:
    says: For one cut, Lab beats RGB.
    score: iou
    where: {algorithm: threshold, box: false}
    of: {space: lab}
    against: {space: rgb}
  K2:
    says: For a histogram, no space that keeps all of a colour is more than 0.02 from RGB.
    score: iou
    where: {algorithm: histogram}
    of: &others {space: [hsv, lab, luv, ycbcr, cmyk, optical_density]}
    against: {space: rgb}
    apart: space
    expect: level
    margin: 0.02
  K3:
    says: For the forest, no such space is more than 0.02 from RGB.
    score: iou
    where: {algorithm: forest}
    of: *others
    against: {space: rgb}
    apart: space
    expect: level
    margin: 0.02
  K4:
    says: The forest beats every rule that sees one colour at a time, in Lab.
    score: iou
    where: {space: lab}
    of: {algorithm: forest}
    apart: cell
  K5:
    says: For prototypes in RGB, the angle beats the Euclidean distance.
    score: iou
    where: {algorithm: nearest, space: rgb}
    of: {distance: angle}
    against: {distance: euclidean}
  K6:
    says: Colour beats grey, even for the forest.
    score: iou
    where: {algorithm: forest}
    of: {space: rgb}
    against: {space: gray}
