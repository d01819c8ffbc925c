description: Whether the colour space still matters when the detector is strong, and is fitted to each space.
grid:
  - algorithm: multiscale
    fit: true
    space: &spaces [rgb, lab, luv, oklab, ycbcr, hsv, h1h2h3, nrgb, gray]
  - {algorithm: sobel, space: *spaces}
scores: [bsds]
claims:
  S1:
    says: The fitted detector beats Sobel, whatever space Sobel has.
    score: ods
    of: {algorithm: multiscale, space: lab}
    against: {algorithm: sobel}
    apart: cell
  S2:
    says: For the fitted detector, Lab beats RGB.
    score: ods
    where: {algorithm: multiscale}
    of: {space: lab}
    against: {space: rgb}
  S3:
    says: For the fitted detector, no space that keeps all of a colour is more than 0.01 from Lab.
    score: ods
    where: {algorithm: multiscale}
    of: {space: [rgb, luv, oklab, ycbcr, hsv]}
    against: {space: lab}
    apart: space
    expect: level
    margin: 0.01
  S4:
    says: Colour beats grey, even for the fitted detector.
    score: ods
    where: {algorithm: multiscale}
    of: {space: rgb}
    against: {space: gray}
  S5:
    says: For the fitted detector, a space without lightness loses to Lab.
    score: ods
    where: {algorithm: multiscale}
    of: {space: lab}
    against: {space: [h1h2h3, nrgb]}
    apart: space
