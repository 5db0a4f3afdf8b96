<?xml version="1.0" encoding="UTF-8"?>
<workflow-app xmlns="uri:oozie:workflow:0.5" name="pathroll">
  <parameters>
    <property><name>input</name></property>
    <property><name>output</name></property>
  </parameters>
  <start to="check-paths"/>

  <!-- The action deletes its output first, so both paths are checked as they are at run time. -->
  <decision name="check-paths">
    <switch>
      <!-- An empty variable leaves no name, or a slash at the end, or two in a row. -->
      <case to="unsafe-output">${replaceAll(output, '^([\\w+.-]+:(//[^/]*)?)?(/(?![.]+(/|$))[\\w\\pL.=+@~-]+)+$', 'ok') ne 'ok' or output eq 'ok'}</case>
      <!-- The text is "output/,input/,input/," without hosts. It is refused if a path is relative or
           has dots, if an input lies in the output, or if the output lies where an input may. -->
      <case to="overlap">${replaceAll(replaceAll(replaceAll(replaceAll(concat(concat(output, ','), concat(input, ',')),
        '\\x7B[^\\x7D]*\\x7D', '*'), '(^|,)[\\w+.-]+:(//[^/,]*)?', '$1'), '/*,', '/,'),
        '(?s)(?:.*,[^/]|.*//|.*/[.][.]?/|([^,]+),(?:.*,)?\\1|([^,]*)[^,]*,(?:.*,)?\\2[,*?\\[\\\\]).*', '') eq ''}</case>
      <default to="pathroll"/>
    </switch>
  </decision>

  <action name="pathroll">
    <map-reduce>
      <job-tracker>${resourceManager}</job-tracker>
      <name-node>${nameNode}</name-node>
      <prepare><delete path="${output}"/></prepare>
@ACTION@
    </map-reduce>
    <ok to="end"/>
    <error to="failed"/>
  </action>

  <kill name="unsafe-output">
    <message>Nothing was deleted: the output must be an absolute path of plain names, with no slash at its end. Is a variable empty?</message>
  </kill>
  <kill name="overlap">
    <message>Nothing was deleted: the inputs must be absolute paths, and neither they nor the output may lie within the other.</message>
  </kill>
  <kill name="failed">
    <message>The job failed; the tasks' messages are in the output's _errors folder. ${wf:errorMessage('pathroll')}</message>
  </kill>
  <end name="end"/>
</workflow-app>
