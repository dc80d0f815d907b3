// The project that `demo` works on, its plan, and the script that stands in for an agent. All need only sh.

export const PROJECT = {
  "README.md": "# Shop\n\nPrices are in cents. The shop can:\n\n- add up a cart\n",
  "lib/total.sh": "total() { sum=0; for price; do sum=$((sum + price)); done; echo $sum; }\n",
  "tests/total.sh": "expect 350 total 100 250\n",
  "test.sh": `expect() {
  wanted=$1; shift; got=$("$@")
  [ "$got" = "$wanted" ] || { echo "$*: expected $wanted, got $got"; exit 1; }
}
for file in lib/*.sh tests/*.sh; do . "./$file"; done
echo "All tests pass"
`,
};

export const PLAN = `- [ ] Add discounts
- [ ] Add tax
- [ ] Add shipping
- [ ] Show prices with their currency
- [ ] Print a receipt (after 1, 2, 3, 4)
`;

export const ANSWER = "Use euros";

/** `DEMO_SECONDS` is how long it seems to think. */
export const WORKER = `#!/bin/sh
told() { case $AGENTGRID_PROMPT in *"$1"*) ;; *) return 1; esac; }
write() { echo "$2" >"lib/$1.sh"; echo "$3" >"tests/$1.sh"; }
# Tax and shipping start from the same README, which is what makes them conflict.
list() {
  if told conflicts; then
    grep -v '^[<=>|]\\{7\\}' README.md >README.new && mv README.new README.md
    echo "Kept both lines of the README."; exit
  fi
  echo "- $1" >>README.md
  touch "$HOME/$2"; until [ -e "$HOME/tax" ] && [ -e "$HOME/shipping" ]; do sleep 0.1; done
}
sleep "$DEMO_SECONDS"
if told "task is T1"; then
  if told "was not merged"; then kept='100 - $2'; else kept='$2'; fi
  write discount "discount() { echo \\$((\\$1 * ($kept) / 100)); }" 'expect 900 discount 1000 10'
  echo "Added discounts."
elif told "task is T2"; then
  list "add tax" tax
  write tax 'with_tax() { echo $(($1 * 120 / 100)); }' 'expect 1200 with_tax 1000'
  echo "Added tax."
elif told "task is T3"; then
  list "add shipping" shipping
  write shipping 'with_shipping() { echo $(($1 + 490)); }' 'expect 1490 with_shipping 1000'
  echo "Added shipping."
elif told "task is T4"; then
  told "${ANSWER}" || { echo "Should prices be in dollars or in euros?"; exit; }
  write price 'price() { printf "EUR %d.%02d\\n" $(($1 / 100)) $(($1 % 100)); }' 'expect "EUR 14.90" price 1490'
  echo "Prices are shown in euros."
else
  write receipt 'receipt() { price "$(with_shipping "$(with_tax "$(discount "$(total "$@")" 10)")")"; }' \\
    'expect "EUR 15.70" receipt 400 600'
  echo "Added the receipt."
fi
`;
