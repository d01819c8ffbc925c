description: Distances that keep the angle's blindness to shading, and not its noise in the dark.
algorithm: [sobel, canny]
distance: [euclidean, angle, mix_intensity, mix_saturation, angle_lifted, ray, quasi_shadow, quasi_hue]
claims:
  N1:
    says: Under Sobel, the lifted angle and the ray distance beat both the angle and the Euclidean distance.
    score: pratt
    where: {algorithm: sobel}
    of: {distance: [angle_lifted, ray]}
    against: {distance: [angle, euclidean]}
    apart: distance
