#!/usr/bin/env bash
# Makes a tarball that needs nothing else, and its checksum: package.sh [FOLDER]
set -euo pipefail

scripts=$(dirname -- "$(readlink -f -- "$0")")
bin=$("$scripts/build.sh")
folder=${1:-$scripts/../target/package}
version=$("$bin/pathroll" --version)
name=pathroll-${version##* }-$(uname -m)-linux

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/$name
mkdir -p "$folder" "$root"/{bin,share/{man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
cp -L "$bin"/pathroll{,-mapper,-reducer} "$scripts"/{run-local,run-hadoop,run-spark,oozie-app}.sh "$root/bin"
cp -r "$scripts"/../{LICENSE,README.md,CHANGELOG.md,docs,examples} "$root"

for program in "$root"/bin/*; do
  command=${program##*/}
  "$program" --man-page >"$root/share/man/man1/$command.1"
  "$program" --completions bash >"$root/share/bash-completion/completions/$command"
  "$program" --completions zsh >"$root/share/zsh/site-functions/_$command"
  "$program" --completions fish >"$root/share/fish/vendor_completions.d/$command.fish"
done
for command in view inspect hadoop oozie spark; do
  "$root/bin/pathroll" "$command" --man-page >"$root/share/man/man1/pathroll-$command.1"
done
"$root/bin/pathroll-reducer" view --man-page >"$root/share/man/man1/pathroll-reducer-view.1"

tar -C "$stage" --owner=0 --group=0 --numeric-owner --sort=name -czf "$stage/$name.tar.gz" "$name"
(cd "$stage" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
mv "$stage/$name.tar.gz" "$stage/$name.tar.gz.sha256" "$folder"
readlink -f -- "$folder/$name.tar.gz"
