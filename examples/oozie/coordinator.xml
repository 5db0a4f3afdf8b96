<?xml version="1.0" encoding="UTF-8"?>
<!-- Rolls up /data/DAY into /results/DAY each day, once the input has its _SUCCESS. -->
<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="pathroll-daily"
                 frequency="${coord:days(1)}" start="${start}" end="${end}" timezone="UTC">
  <datasets>
    <dataset name="records" frequency="${coord:days(1)}" initial-instance="${start}" timezone="UTC">
      <uri-template>${nameNode}/data/${YEAR}-${MONTH}-${DAY}</uri-template>
    </dataset>
    <dataset name="results" frequency="${coord:days(1)}" initial-instance="${start}" timezone="UTC">
      <uri-template>${nameNode}/results/${YEAR}-${MONTH}-${DAY}</uri-template>
    </dataset>
  </datasets>
  <input-events>
    <data-in name="input" dataset="records"><instance>${coord:current(0)}</instance></data-in>
  </input-events>
  <output-events>
    <data-out name="output" dataset="results"><instance>${coord:current(0)}</instance></data-out>
  </output-events>
  <action>
    <workflow>
      <app-path>${app}</app-path>
      <configuration>
        <property><name>input</name><value>${coord:dataIn('input')}</value></property>
        <property><name>output</name><value>${coord:dataOut('output')}</value></property>
        <property><name>now</name><value>${coord:nominalTime()}</value></property>
      </configuration>
    </workflow>
  </action>
</coordinator-app>
