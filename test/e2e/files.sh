#!/usr/bin/env bash
# files.sh DIR writes the files of the suite's images to DIR/NAME.tar. With no registry at hand, the programs are this
# machine's own: sh, busybox, git, node and npm, and the reference MCP server of MCP_EVERYTHING_DIR.
set -euo pipefail
umask 022
mkdir -p "$1"
out=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

locate() { realpath "$(command -v "$1")" || { echo "The real-node suite needs $1." >&2; exit 1; }; }
busybox=$(locate busybox)
sh=$(locate sh)
git=$(locate git)
node=$(locate node)
npx=$(locate npx)

# add_program copies a program, and the libraries that it loads, to the paths that they have here.
add_program() {
  local file
  for file in "$1" $(ldd "$1" 2>/dev/null | grep -o '/[^ ]*'); do
    install -D "$file" "$root$(realpath -s "$file")"
  done
}

link() {
  mkdir -p "$root/usr/local/bin"
  ln -s "$1" "$root/usr/local/bin/$2"
}

add_shell() {
  local applet
  add_program "$busybox"
  mkdir -p "$root/bin" "$root/usr/bin"
  for applet in $("$busybox" --list | grep -vxE "busybox|sh"); do ln -s "$busybox" "$root/bin/$applet"; done
  ln -s "$busybox" "$root/usr/bin/env"
  add_program "$sh"
  ln -s "$sh" "$root/bin/sh"
}

toolbox() {
  local helper
  add_shell
  add_program "$git"
  link "$git" git
  for helper in git git-http-backend git-remote-http; do add_program "$(git --exec-path)/$helper"; done
  ln -s git-remote-http "$root$(git --exec-path)/git-remote-https"
  mkdir -p "$root/usr/share/git-core/templates"
}

# The server is installed at the top, where npx finds it from any folder with no network.
node() {
  add_shell
  add_program "$node"
  link "$node" node
  cp -r "$MCP_EVERYTHING_DIR"/{package.json,node_modules} "$root/"
  cp -rL "$(dirname "$npx")/.." "$root/npm"
  echo offline=true >"$root/npm/npmrc"
  link /npm/bin/npx-cli.js npx
}

# Five skills have 1 MiB each, and a script that counts it.
skills() {
  local number skill
  for number in 1 2 3 4 5; do
    skill=$root/skills/weigh-$number
    mkdir -p "$skill/scripts"
    printf -- '---\nname: weigh-%s\ndescription: Weighs its data\n---\nRun scripts/weigh.sh.\n' $number >"$skill/SKILL.md"
    head -c 1048576 /dev/urandom >"$skill/data.bin"
    printf '#!/bin/sh\necho "weight $(wc -c <"$(dirname "$0")/../data.bin")"\n' >"$skill/scripts/weigh.sh"
    chmod +x "$skill/scripts/weigh.sh"
  done
}

# The header of this shell names a processor that no node has.
foreign() {
  install -D "$busybox" "$root/bin/sh"
  printf '\x02\x00' | dd of="$root/bin/sh" bs=1 seek=18 conv=notrunc status=none
}

for image in toolbox node skills foreign; do
  root=$work/$image
  mkdir "$root"
  $image
  tar -C "$root" --sort=name --mtime=@0 --owner=0 --group=0 -cf "$out/$image.tar" .
done
