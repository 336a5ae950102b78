#!/bin/sh
# Counts a file's lines as a Cairn run, and prints the ID of the run's outcome.
#
#	CAIRN_SOCKET=PATH sh worker.sh FILE
#
# Kill it at any point, or start it twice: the run still ends once.
set -eu
: "${CAIRN_SOCKET:?set it to the socket that cairn status shows}" "${1:?name a file}"

answer=$(mktemp)
trap 'rm -f "$answer"' EXIT

has() { grep -Eq "$1" "$answer"; }
id_of() { sed -E 's/.*"'"$1"'":"([0-9a-f]{64})".*/\1/' "$answer"; } # or jq
fail() {
	printf 'worker: %s\n' "$*" >&2
	exit 1
}

# report ends the worker with the ended run that the last answer holds.
report() {
	has '"status":"COMPLETED"' || fail "the run ended as FAILED or CANCELLED"
	printf '%s\n' "$(id_of outcome)"
	exit 0
}

# call METHOD PATH BODY sends a request until it is answered. Every write is safe
# to send twice.
call() {
	status=$(curl -sS --unix-socket "$CAIRN_SOCKET" --max-time 60 --retry 4 --retry-all-errors \
		-X "$1" "http://cairn/v1$2" --data-binary "$3" -o "$answer" -w '%{http_code}')
	if has '"reason":"(run_ended|terminal_mismatch)"'; then
		report # Another try got there first, and its result stands.
	fi
	# With header_mismatch another try began the run, and this one goes on.
	[ "$status" = 200 ] || has '"reason":"header_mismatch"' || fail "$1 $2: $(cat "$answer")"
}

call POST /artifacts @- <"$1"
source=$(id_of id)
# Named for its input, every try at this job is the same run. Other names need
# percent-encoding.
run=/contexts/default/runs/lines-$source
call PUT "$run?replace=false" '{"inputs": ["'"$source"'"]}'

lines=$(wc -l <"$1")
call POST /artifacts "$((lines))
"
call POST "$run/terminal" '{"status": "COMPLETED", "outputs": ["'"$(id_of id)"'"], "counts": {"sources_read": 1}}'
report
