"""The image and the chart on a real node, from `make install` to `helm uninstall`."""
