#!/bin/sh
# Debian packages: r-base-core r-cran-jsonlite
# Copies R and a CRAN package that R installed, and installs a package from its source folder.
set -eu
library=/out/usr/local/lib/R/site-library
mkdir -p "$library" /tmp/tillbook/R
cp -r /usr/lib/R/library /out/usr/local/lib/R
cp -r /usr/lib/R/site-library/jsonlite "$library"
cd /tmp
cat > tillbook/DESCRIPTION <<END
Package: tillbook
Version: 1.2-3
Title: An Example
Description: An example.
Author: Example Project
Maintainer: Example Project <project@example.com>
License: MIT
Imports: jsonlite (>= 1.0),
  utils
END
echo 'total <- function(x) sum(x)' > tillbook/R/total.R
touch tillbook/NAMESPACE
# Debian's maintainer scripts would have set these up.
cp /usr/lib/R/etc/Renviron.ucf /etc/R/Renviron
ln -s /usr/bin/which.debianutils /usr/bin/which
LD_LIBRARY_PATH=$(echo /usr/lib/*/blas /usr/lib/*/lapack | tr ' ' :)
export LD_LIBRARY_PATH
R CMD INSTALL --library="$library" tillbook
cp -r tillbook /out/source
