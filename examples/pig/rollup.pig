-- Mapper and reducer within a Pig script. Pig only brings the lines of each key together.
-- pig -p bin=FOLDER_OF_THE_BINARIES -p in=INPUT -p out=OUTPUT rollup.pig
DEFINE mapper `./pathroll-mapper --delimiter tab --quoting none --no-header --path 2 --sum 1`
  SHIP('$bin/pathroll-mapper');
-- Pig's groups do not come in byte order.
DEFINE reducer `./pathroll-reducer --grouped` SHIP('$bin/pathroll-reducer');

records = LOAD '$in' USING PigStorage(',') AS (amount, path);
-- With no schema, the cells pass as bytes, however many there are.
lines = STREAM records THROUGH mapper;
together = FOREACH (GROUP lines BY $0) GENERATE FLATTEN(lines);
result = STREAM together THROUGH reducer;
STORE result INTO '$out';
