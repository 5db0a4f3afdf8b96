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
      <streaming>
        <mapper>./pathroll-mapper --job job.toml --sorted</mapper>
        <reducer>./pathroll-reducer --job job.toml</reducer>
      </streaming>
      <configuration>
        <property><name>pathroll.now</name><value>${empty wf:conf('now') ? timestamp() : wf:conf('now')}</value></property>
        <property><name>mapreduce.input.fileinputformat.inputdir</name><value>${input}</value></property>
        <property><name>mapreduce.output.fileoutputformat.outputdir</name><value>${output}</value></property>
        <property><name>mapreduce.job.name</name><value>pathroll rollup</value></property>
        <property><name>pathroll.error.dir</name><value>${output}/_errors</value></property>
        <property><name>mapreduce.input.fileinputformat.input.dir.recursive</name><value>true</value></property>
        <property><name>stream.map.input.ignoreKey</name><value>true</value></property>
        <property><name>stream.jobconf.truncate.limit</name><value>20000</value></property>
        <property><name>mapred.input.format.class</name><value>org.apache.hadoop.mapred.lib.CombineTextInputFormat</value></property>
        <property><name>mapreduce.input.fileinputformat.split.maxsize</name><value>536870912</value></property>
        <property><name>mapreduce.job.ubertask.enable</name><value>true</value></property>
        <property><name>mapreduce.job.ubertask.maxbytes</name><value>2147483648</value></property>
        <property><name>mapreduce.job.reduces</name><value>1</value></property>
        <property><name>mapreduce.job.reduce.slowstart.completedmaps</name><value>1</value></property>
        <property><name>mapreduce.fileoutputcommitter.marksuccessfuljobs</name><value>true</value></property>
        <property><name>pathroll.job.copy</name><value>${output}/_pathroll.toml</value></property>
      </configuration>
      <file>pathroll-mapper</file>
      <file>pathroll-reducer</file>
      <file>job.toml</file>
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
