"""Runs a spread of OpenCV's OpenCL kernels on an image of odd size, and prints each MD5."""
import hashlib

import cv2
import numpy

assert cv2.ocl.haveOpenCL() and cv2.ocl.useOpenCL()
noise = numpy.random.default_rng(1).integers(0, 256, (203, 331, 3), numpy.uint8)
colour = cv2.UMat(noise)
grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
real = cv2.UMat(noise[:, :, 0].astype(numpy.float32))
turn = cv2.getRotationMatrix2D((100, 100), 30, 1)
operations = {
    "hsv": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2HSV),
    "blend": lambda: cv2.addWeighted(colour, 0.25, cv2.flip(colour, 1), 0.75, 0),
    "transpose": lambda: cv2.transpose(colour),
    "border": lambda: cv2.copyMakeBorder(colour, 3, 3, 5, 5, cv2.BORDER_REFLECT),
    "box": lambda: cv2.blur(grey, (5, 5)),
    "median": lambda: cv2.medianBlur(grey, 3),
    "bilateral": lambda: cv2.bilateralFilter(grey, 5, 30, 30),
    "sobel": lambda: cv2.Sobel(grey, cv2.CV_16S, 1, 0),
    "erode": lambda: cv2.erode(grey, numpy.ones((3, 3), numpy.uint8)),
    "equalise": lambda: cv2.equalizeHist(grey),
    "integral": lambda: cv2.integral(grey),
    "warp": lambda: cv2.warpAffine(colour, turn, (331, 203)),
    "pyramid": lambda: cv2.pyrUp(cv2.pyrDown(grey)),
    "gemm": lambda: cv2.gemm(real, real, 1, None, 0, flags=cv2.GEMM_2_T),
}
for name, operation in operations.items():
    print("result of", name, hashlib.md5(operation().get()).hexdigest())
print("result of sum", cv2.sumElems(grey)[0])
print("result of extremes", cv2.minMaxLoc(real)[:2])
