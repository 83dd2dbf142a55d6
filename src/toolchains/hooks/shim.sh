#!/bin/sh
# Installed as shims/NAME/NAME. It puts back a variable that the check's command replaced, or wraps a test command.
name=${0##*/} own=${0%/*}
hooks=${own%/shims/*}
PATH=:$PATH:
while :; do
  case $PATH in *":$own:"*) PATH=${PATH%%":$own:"*}:${PATH#*":$own:"} ;; *) break ;; esac
done
PATH=${PATH#:}
PATH=${PATH%:}
[ -n "$HARNESSIE_REPORTS" ] || exec "$name" "$@"
case $name in
  node)
    case $NODE_OPTIONS in *"$hooks"*) ;; *) export NODE_OPTIONS="--require \"$hooks/preload.cjs\" $NODE_OPTIONS" ;; esac ;;
  bun)
    [ "$1" = test ] && [ -x "$hooks/node" ] && exec "$hooks/node" "$hooks/bun.cjs" "$@"
    # A script that it runs may start `bun test`.
    real=$(command -v bun) && PATH=$own:$PATH && exec "$real" "$@" ;;
  py*)
    case $PYTHONPATH in "$hooks"*) ;; *) export PYTHONPATH="$hooks/python${PYTHONPATH:+:$PYTHONPATH}" ;; esac ;;
  ctest) [ -x "$hooks/node" ] && exec "$hooks/node" "$hooks/wrap.cjs" "$name" "$@" ;;
  *)
    case "$1 $2" in
      "test "* | "t "* | [+-]*" test") [ -x "$hooks/node" ] && exec "$hooks/node" "$hooks/wrap.cjs" "$name" "$@" ;;
    esac
    ;;
esac
exec "$name" "$@"
