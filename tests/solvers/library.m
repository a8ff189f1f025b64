% A MatCNN library.
BLUR_A = [0 1 0; 1 0 1; 0 1 0] / 4;
BLUR_I = -0.25;
