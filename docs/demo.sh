#!/bin/sh
# Stores a directory in a temporary repository, reads it back, verifies it, ends a
# run exactly once, records and replays a command, keeps a chain of receipts with
# its ledger, audits an archive offline, and shows tampered copies being caught.
# `make demo` runs it as
#
#	CAIRN=bin/cairn DIR=some/directory sh docs/demo.sh
set -eu

program=${CAIRN:-cairn}
case $program in [!/]*/*) program=$PWD/$program ;; esac
dir=${DIR:?set DIR to the directory to store}
if [ ! -d "$dir" ]; then
	echo "demo: $dir is not a directory" >&2
	exit 2
fi

work=$(mktemp -d "${TMPDIR:-/tmp}/cairn-demo.XXXXXX")
clean_up() {
	trap '' HUP INT PIPE TERM
	for repository in "$work/repo" "$work/copy"; do
		"$program" stop --repo "$repository" >/dev/null 2>&1 || true
	done
	rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' HUP INT PIPE TERM

unset CAIRN_SOCKET
export CAIRN_REPO="$work/repo"

step() { printf '\n== %s\n' "$*"; }

# cairn shows a command and runs it.
cairn() {
	printf '$ cairn %s\n' "$*" >&2
	"$program" "$@"
}

# exits runs a command that must end with the given status.
exits() {
	wanted=$1 status=0
	shift
	cairn "$@" || status=$?
	echo "(exit status $status)"
	[ "$status" -eq "$wanted" ]
}

# caught runs a command that must report a fault.
caught() { exits 1 "$@"; }

short() { printf '%.12s' "$1"; }

# tamper changes one byte: the last digit of the last $mark in the given files.
tamper() {
	last_file='' last_offset=''
	for file in "$@"; do
		offset=$(LC_ALL=C grep -abo "$mark" "$file" | sed -n '$s/:.*//p')
		if [ -n "$offset" ]; then
			last_file=$file last_offset=$offset
		fi
	done
	printf '9' | dd of="${last_file:?the mark was not found}" bs=1 seek=$((last_offset + 7)) conv=notrunc 2>/dev/null
	echo "(changed $mark to score=99 in ${last_file#"$work"/})"
}

step "Store a directory"
cairn init
tree=$(cairn add -- "$dir")
echo "$tree"
tree=$(short "$tree")
cairn status

step "Read it back"
cairn ls "$tree" >"$work/listing"
sed -n '1,8p; 9s/.*/.../p' "$work/listing"
name=$(sed -n 's/^file  *[0-9a-f]*  \([^"].*\)/\1/p' "$work/listing" | sed -n 1p)
if [ -n "$name" ]; then
	cairn cat "$tree:$name" >"$work/content"
	cmp -- "$work/content" "$dir/$name"
	echo "(the same bytes as $dir/$name)"
fi

step "Put an envelope that links the directory to a result, and get it"
# Random bytes do not compress, so a later step can find them in the journal.
# The mark starts a line, because some greps give a line's offset, not a match's.
mark="score=97"
mkdir "$work/results"
{
	head -c 8192 /dev/urandom
	printf '\n%s\n' "$mark"
	head -c 8192 /dev/urandom
} >"$work/results/model.bin"
results=$(cairn add "$work/results")
echo "$results"
input=$("$program" stat "$tree" | cut -c1-64)
printf '{"type": "demo.report", "version": 1, "data": {"input": "%s", "output": "%s"}}\n' \
	"$input" "$results" >"$work/report.json"
report=$(cairn put "$work/report.json")
echo "$report"
report=$(short "$report")
cairn get --json "$report"

step "Verify all that it reaches"
cairn verify "$report"

step "Record the work as a run (the figures are examples), and end it"
cairn run start --input "$tree" score-1
cairn run invocation --outcome succeeded --input-tokens 1200 --output-tokens 300 score-1 0
cairn run finish --status completed --output "$report" --count sources_read=1 score-1

step "Send the terminal write again, as after a lost reply, and then with another status"
cairn run finish --status completed --output "$report" --count sources_read=1 score-1
exits 4 run finish --status failed score-1
cairn run show score-1

step "Record a command, lose its output, and replay it without running it"
(
	cd "$work"
	printf 'pear\napple\n' >fruit.txt
	cairn exec --run sort-1 --in fruit.txt --out sorted.txt -- sort -o sorted.txt fruit.txt
	rm sorted.txt
	cairn exec --run sort-1 --in fruit.txt --out sorted.txt -- sort -o sorted.txt fruit.txt
	cat sorted.txt
	cairn why sorted.txt
)

step "Sign a receipt for each step of some work (the figures are examples)"
for stage in extract=120.5 train=3600.25 report=0.1; do
	head=$(cairn receipt issue pipeline --capability "demo.${stage%=*}" \
		--joules "${stage#*=}" --grade simulated --boundary node)
	echo "$head"
done
cairn chain show pipeline

step "Close the ledger: the receipts must account for the meter's reading"
caught ledger close pipeline --meter 3750
cairn ledger close pipeline --meter 3750 --unallocated 29.15
cairn ledger list pipeline

step "Check an export with only the public key and the head, then with a figure changed"
cairn chain export -o "$work/chain.json" pipeline
cairn key show >"$work/signer.key"
cairn receipt verify --trust "$work/signer.key" --head "pipeline=$head" "$work/chain.json"
sed 's/"joules_total":"3600.25"/"joules_total":"360.25"/' "$work/chain.json" >"$work/changed.json"
caught receipt verify --trust "$work/signer.key" --head "pipeline=$head" "$work/changed.json"

step "Tamper with one byte in a copy of the repository"
cairn stop
cp -R "$work/repo" "$work/copy"
export CAIRN_REPO="$work/copy"
tamper "$work"/copy/journal/*.seg
caught verify "$report"
caught cat "$(short "$results"):model.bin"

step "Heal it from the original"
cairn add --resend "$work/results"
cairn verify "$report"

step "Export everything for an auditor, who gets this file and the public key"
export CAIRN_REPO="$work/repo"
cairn export -o "$work/evidence.tar"
cairn stop

step "Audit it with no repository and no daemon"
export CAIRN_REPO="$work/none"
cairn audit --archive "$work/evidence.tar" --trust "$work/signer.key"

step "Change one byte of the archive, and be caught"
tamper "$work/evidence.tar"
caught audit --archive "$work/evidence.tar" --trust "$work/signer.key"

step "Done; removing the temporary repositories"
