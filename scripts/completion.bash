# shellcheck shell=bash
# Bash completion for icsim. Commands, flags and bundled names come from the program itself.

_icsim() {
  local program=$1 word=$2 previous=$3 command=() commands choices
  commands=$("$program" --help | awk '/^(Subcommands|SUBCOMMANDS):/ {listed = 1; next} listed && /^  [a-z]/ {print $1}')
  ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands" && command=("${COMP_WORDS[1]}")
  _icsim_names() { "$program" list "$@" | awk '/^ / {print $1}'; }

  case $previous:${command[*]}:$word in
    *:*:-*) choices=$("$program" "${command[@]}" --help | grep -oE -- '--[a-z][a-z-]*') ;;
    --fidelity:*) choices="packet flow analytic" ;;
    --platform:* | platform:platform:*) choices=$(_icsim_names platforms) ;;
    list:list:*) choices="scenarios platforms models examples" ;;
    copy:copy:*) choices=$(_icsim_names) ;;
    sweep:sweep:* | plan:plan:*) choices=$(_icsim_names scenarios) ;;
    *) ((COMP_CWORD == 1)) && choices="$commands $(_icsim_names scenarios)" ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word" | sort -u)
}

complete -o default -F _icsim icsim
