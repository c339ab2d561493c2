"""Dynamic time warping."""

from dtaidistance import dtw_ndim


def path(a, b):
    return dtw_ndim.warping_path(a, b, use_c=True)
