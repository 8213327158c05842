# Written by `tidepool connect`. Succeeds if the working folder is connected, as `covering` in
# tidepool/hooks/credentials.py decides it. It runs before every tool call in every folder, so it starts no program.

is_listed() {
  for listed in FOLDERS; do
    [ "$1" -ef "$listed" ] && return
  done
  return 1
}

# Whether the test $1 holds for the folder $2, or for one above it.
upwards() {
  "$1" "$2" && return
  [ -d "$2/.." ] && ! [ "$2" -ef "$2/.." ] && upwards "$1" "$2/.."
}

# Moves $git to the path in the file $1, which starts from the folder $2 if it is relative.
follow() {
  IFS= read -r line <"$1"
  line=${line#gitdir: }
  line=${line%[[:cntrl:]]}
  case $line in
    /* | ?:/*) git=$line ;;
    *) git=$2/$line ;;
  esac
}

is_connected_top() {
  is_listed "$1" && return
  git=$1/.git
  [ -e "$git" ] || return
  [ -f "$git" ] && follow "$git" "$1"
  [ -f "$git/commondir" ] && follow "$git/commondir" "$git"
  upwards is_listed "$git"
}

# Claude Code's working folder follows `cd`, but its session stays with the folder that it started in.
upwards is_connected_top . || { [ -n "$CLAUDE_PROJECT_DIR" ] && upwards is_connected_top "$CLAUDE_PROJECT_DIR"; }
