#!/bin/sh
# Debian packages: luarocks lua5.1
# Installs two rocks with LuaRocks, one of which needs the other.
set -eu
ln -sf lua5.1 /usr/bin/lua
install() {
  mkdir "/tmp/$1"
  cd "/tmp/$1"
  echo 'return {}' > main.lua
  cat > "$1-$2.rockspec" <<END
package = "$1"
version = "$2"
source = { url = "file://." }
description = { license = "MIT" }
dependencies = { "lua >= 5.1", $3 }
build = { type = "builtin", modules = { ["$1.core"] = "main.lua" } }
END
  USER=root luarocks make --tree /out/usr/local
}
install till 1.0.2-1 ''
install tillbook 2.0-3 '"till >= 1"'
