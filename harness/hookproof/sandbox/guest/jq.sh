# shellcheck shell=sh disable=SC2154
# The body of the jq shim: keeps a copy of what jq reads. $real, $tee and $note are set above it.
reads_stdin=yes words=0 skip=0 file=
for word; do
    if [ "$skip" -gt 0 ]; then
        skip=$((skip - 1))
        continue
    fi
    case $word in
    --arg | --argjson | --argfile | --slurpfile | --rawfile) skip=2 ;;
    --indent | -L) skip=1 ;;
    --args | --jsonargs | --null-input | --version | --help) reads_stdin= ;;
    --*) ;;
    -*[nVh]*) reads_stdin= ;;
    -?*) ;;
    *)
        words=$((words + 1))
        [ "$words" -eq 2 ] && file=$word
        ;;
    esac
done
if [ -n "$file" ]; then
    [ -f "$file" ] && [ -r "$file" ] && "$tee" <"$file" >"$note.stdin"
elif [ -n "$reads_stdin" ]; then
    # tee writes to its stdout first, so the copy is made even if jq has ended already.
    "$tee" /dev/fd/3 3>&1 >"$note.stdin" | "$real" "$@"
    exit
fi
exec "$real" "$@"
