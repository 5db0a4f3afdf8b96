-- rank as Pig users write it. Parameters: in, out, top, here (this folder), jars (Pig's).
REGISTER $jars/jackson-*-asl-*.jar;
REGISTER '$here/positions.jy' USING jython AS ranks;
scores = LOAD '$in' USING PigStorage(',') AS (x:chararray, y:double, z:chararray);
maps = FOREACH (GROUP scores BY x PARALLEL 1) {
  sorted = ORDER scores BY y DESC, z;
  best = LIMIT sorted $top;
  GENERATE group, ranks.by_position('prefix-', best) AS mappedTuple;
};
STORE maps INTO '$out' USING JsonStorage();
