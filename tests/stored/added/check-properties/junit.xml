<?xml version='1.0' encoding='utf-8'?>
<testsuites tests="3" failures="2" errors="0" time="0.306" name="seqaudit check">
  <testsuite tests="3" failures="2" errors="0" time="0.306" name="p.toml" skipped="0">
    <testcase name="words that begin with a are accepted" classname="m.py:model" time="0.059">
      <failure message="“abcb” is 0, not 1." type="words">49 of 4,000 cases failed: 1.2% (0.93% to 1.6%), with a tolerance of 0%.
Its cases are words drawn from the language over the model's symbols: each length from 1 to 4 equally often, and each word of a length equally often.
“abcb” is 0, not 1.</failure>
      <system-out>49 of 4,000 cases failed: 1.2% (0.93% to 1.6%), with a tolerance of 0%.
Its cases are words drawn from the language over the model's symbols: each length from 1 to 4 equally often, and each word of a length equally often.
“abcb” is 0, not 1.</system-out>
    </testcase>
    <testcase name="a last b changes nothing" classname="m.py:model" time="0.245">
      <failure message="“cabc” is 1, but “cabcb” is 0 (shrunk: “abc”, “abcb”)." type="replace">2 of 4 cases failed: 50.0% (15.0% to 85.0%), with a tolerance of 2.0%.
Its cases are rows of the data that the edit changes, among those that the model calls 1.
Left out: 1 row with another answer; 1 row that the edit does not change.
“cabc” is 1, but “cabcb” is 0 (shrunk: “abc”, “abcb”).</failure>
      <system-out>2 of 4 cases failed: 50.0% (15.0% to 85.0%), with a tolerance of 2.0%.
Its cases are rows of the data that the edit changes, among those that the model calls 1.
Left out: 1 row with another answer; 1 row that the edit does not change.
“cabc” is 1, but “cabcb” is 0 (shrunk: “abc”, “abcb”).</system-out>
    </testcase>
    <testcase name="it agrees with the last release" classname="m.py:model" time="0.002">
      <system-out>0 of 6 cases failed: 0% (0% to 39.0%), with a tolerance of 0%.
Its cases are rows of the data.</system-out>
    </testcase>
  </testsuite>
</testsuites>
