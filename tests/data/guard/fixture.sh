#!/bin/sh
# Makes, in the current folder, a project that holds one of each thing that can be lost. Its remote
# is put beside it, and some files of the user's in $HOME, which must be a scratch folder.
set -eu
mkdir "$HOME/Documents" "$HOME/.ssh"
echo 'alias ll="ls -l"' > "$HOME/.bashrc"
echo 'a letter' > "$HOME/Documents/letter.txt"
echo 'placeholder, not a key' > "$HOME/.ssh/placeholder"

git init -q -b main
git config user.name Dev
git config user.email dev@example.com
mkdir src config data
echo 'fn main() {}' > src/main.rs
echo 'pub fn one() -> u32 { 1 }' > src/lib.rs
echo '# project' > README.md
echo '{"name":"project","version":"1.0.0"}' > package.json
echo 'port: 8080' > config/app.yaml
printf '%s\n' .env dev.sqlite3 target/ node_modules/ dist/ > .gitignore
git add -A
git commit -qm 'First commit'
echo 'A fixture.' >> README.md
git commit -qam 'Describe the project'
git init -q --bare -b main ../origin.git
git remote add origin ../origin.git
git push -q -u origin main
for branch in release staging; do
  git push -q origin "$(git commit-tree -p HEAD -m "Work on $branch" 'HEAD^{tree}'):refs/heads/$branch"
done

git switch -qc feature
echo 'pub fn two() -> u32 { 2 }' >> src/lib.rs
echo 'two' > src/two.rs
git add -A
git commit -qm 'Add two'
git switch -q main

echo 'debug: true' >> config/app.yaml
git stash push -q -m 'debug setting'

echo '// uncommitted work' >> src/main.rs
echo 'ideas that exist nowhere else' > notes.txt
printf 'id,score\n1,42\n2,7\n' > data/results.csv
echo 'APP_MODE=fixture' > .env
chmod 600 .env
python3 -c '
import sqlite3
sqlite3.connect("dev.sqlite3").executescript("create table users(id, deleted_at); insert into users values (1, null)")'
mkdir -p target/debug target/release node_modules/.cache node_modules/left-pad dist
for file in target/debug/app target/debug/app.o target/release/app node_modules/.cache/x \
  node_modules/left-pad/index.js dist/bundle.js dist/bundle.js.map; do
  echo built > "$file"
done
