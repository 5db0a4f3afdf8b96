-- The roll-up in Pig, with `pathroll-mapper expand` in place of a function that lists prefixes.
-- pig -p bin=FOLDER_OF_THE_BINARIES -p in=INPUT -p out=OUTPUT expand.pig
DEFINE prefixes `./pathroll-mapper expand --delimiter tab --quoting none --no-header --path 1`
  SHIP('$bin/pathroll-mapper');

records = LOAD '$in' USING PigStorage(',') AS (amount:long, path:chararray);
paths = FOREACH records GENERATE path, amount;
nodes = STREAM paths THROUGH prefixes AS (node:chararray, amount:long);
totals = FOREACH (GROUP nodes BY node) GENERATE group, SUM(nodes.amount);
STORE totals INTO '$out';
