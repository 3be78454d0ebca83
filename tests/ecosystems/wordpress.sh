#!/bin/sh
# Debian packages: wordpress-theme-twentytwentythree wordpress
# Copies WordPress, Akismet and a theme into a web root, as the official image does.
set -eu
mkdir -p /out/var/www
cp -r /usr/share/wordpress /out/var/www/html
sed -n "s/^.wp_version = '\(.*\)';/\1/p" /usr/share/wordpress/wp-includes/version.php > /out/version
