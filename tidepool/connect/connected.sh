# Written by `tidepool connect`. Succeeds if the working folder is connected, as `covering` in
# tidepool/hooks/credentials.py decides it. It runs before every tool call in every folder, so it starts no Python.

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
upwards is_connected_top . && exit
[ -n "$CLAUDE_PROJECT_DIR" ] && upwards is_connected_top "$CLAUDE_PROJECT_DIR" && exit

# The folder is not connected, so this script fails. But first, a tool call that names a connected checkout goes to the hook.
[ "$3" = --gate ] || exit 1

# Whether the path $1 is in a connected checkout, from here or from $entered, where the command has gone by `cd`.
leads_in() {
  [ -n "$1" ] && [ ${#1} -lt 1024 ] || return
  case $1 in
    '~' | '~/'* | '$HOME/'* | '${HOME}/'*) path=$1/ && exists_in "$HOME/${path#*/}" ;;
    /*) exists_in "$1" ;;
    *) exists_in "./$1" || { [ -n "$entered" ] && exists_in "$entered/$1"; } ;;
  esac
}

# The same for the nearest folder that exists, which it leaves in $path.
exists_in() {
  path=$1
  until [ -d "$path/" ]; do path=${path%/*}; done
  [ "$path" != . ] && upwards is_connected_top "$path/"
}

# $1 is a piece of a command, as JSON spells it. The hook, too, reads only a command's first words.
command_leads_in() {
  escaped=
  IFS=\\
  for part in $1; do
    [ -n "$escaped" ] && part=${part#[nt]}
    escaped=yes
    IFS=\'
    for quoted in $part; do
      case $quoted in *' '*) leads_in "$quoted" && return ;; esac
      IFS=' ;&|<>()=`'
      for word in $quoted; do
        [ -n "$word" ] || continue
        [ $((words += 1)) -gt MOST_WORDS ] && return 1
        leads_in "$word" && return
        [ "$last" = cd ] && entered=$path
        last=$word
      done
    done
  done
  return 1
}

patch_leads_in() {
  IFS=\\
  for part in $event; do
    case $part in n*'*** '*' File: '* | n*'*** Move to: '*) leads_in "${part#*: }" && return ;; esac
  done
  return 1
}

# Between the event's quotes come a field's name, a colon and its text. The text goes on past a quote that is escaped.
call_leads_in() {
  case $event in *'*** Begin Patch'*) patch_leads_in && return ;; esac
  field= entered= last= words=0
  IFS=\"
  for piece in $event; do
    case $field,$piece in
      path,: | path,': ' | command,: | command,': ') continue ;;
      path,*) { [ -L "$piece" ] || leads_in "$piece"; } && return ;;
      command,*) [ $words -le MOST_WORDS ] && command_leads_in "$piece" && return ;;
      PATH_FIELDS) field=path && continue ;;
      COMMAND_FIELDS) field=command && continue ;;
    esac
    case $piece in *\\) ;; *) field= ;; esac
  done
  return 1
}

set -f
event=$(cat)
call_leads_in && printf %s "$event" | sh ~/.config/tidepool/launch hook "$2" --visiting
exit 1
