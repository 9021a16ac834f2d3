# shellcheck shell=bash
# Source this after setting a script's defaults: `--some-name value` or `--some-name=value` sets $some_name, and the
# other arguments stay in "$@". An option whose default is true or false takes only those. Values are never evaluated.
#
# `--config FILE` reads `name=value` lines first, so the command line wins. A script that defines $config is given the
# file's name there instead, to read as it likes. `--help` prints $help_message.

_option_error() {
  printf '%s: %s\n' "$0" "$1" >&2
  exit 1
}

# _option_set NAME VALUE [WHERE]. Names are in lower case, which keeps PATH and its like out of reach.
_option_set() {
  local _name=${1//-/_}
  if [[ ! $_name =~ ^[[:lower:]][[:lower:][:digit:]_]*$ || -z ${!_name+set} ]]; then
    _option_error "${3-}unknown option --$1"
  fi
  if [[ ${!_name} =~ ^(true|false)$ && ! $2 =~ ^(true|false)$ ]]; then
    _option_error "${3-}--$1 takes true or false, not '$2'"
  fi
  printf -v "$_name" %s "$2"
}

_option_read() {
  local _line _number=0 _value
  local _blank='^[[:space:]]*(#.*)?$'
  local _setting="^[[:space:]]*(--)?([[:alnum:]_-]+)[[:space:]]*=[[:space:]]*(\"([^\"]*)\"|'([^']*)'|([^#\"']*))[[:space:]]*(#.*)?\$"
  [[ -r $1 && ! -d $1 ]] || _option_error "$1: cannot read this config file"
  while IFS= read -r _line || [[ -n $_line ]]; do
    _number=$((_number + 1))
    _line=${_line#$'\xef\xbb\xbf'}
    [[ $_line != *$'\r'?* ]] || _option_error "$1:$_number: lines must end in LF or CRLF, not CR"
    [[ $_line =~ $_blank ]] && continue
    [[ $_line =~ $_setting ]] || _option_error "$1:$_number: expected name=value"
    _value=${BASH_REMATCH[6]}
    _value=${BASH_REMATCH[4]}${BASH_REMATCH[5]}${_value%"${_value##*[![:space:]]}"}
    _option_set "${BASH_REMATCH[2]}" "$_value" "$1:$_number: "
  done <"$1"
}

_option_names=()
_option_values=()
while [[ ${1-} == --* || ${1-} == -h ]]; do
  case $1 in
    --) shift; break ;;
    --help | -h) printf '%s\n' "${help_message:-No help is written for $0.}"; exit 0 ;;
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
  esac
  if [[ $# -lt 2 ]]; then
    [[ $1 == --config ]] || _option_set "${1#--}" true
    _option_error "$1 needs a value"
  fi
  if [[ $1 == --config && -z ${config+set} ]]; then
    _option_read "$2"
  else
    _option_names+=("${1#--}")
    _option_values+=("$2")
  fi
  shift 2
done
for ((_option = 0; _option < ${#_option_names[@]}; _option++)); do
  _option_set "${_option_names[_option]}" "${_option_values[_option]}"
done
unset _option _option_names _option_values
unset -f _option_error _option_set _option_read
