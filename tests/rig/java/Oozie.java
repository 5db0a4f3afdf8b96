import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.util.Properties;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobID;
import org.apache.oozie.client.CoordinatorAction;
import org.apache.oozie.client.OozieClient;
import org.apache.oozie.client.WorkflowAction;
import org.apache.oozie.client.WorkflowJob;
import org.apache.oozie.local.LocalOozie;

/**
 * Starts Oozie and runs each job.properties given, with the addresses of this cluster. Prints a
 * line for each: its file, its status, its last node, and the counters of the group pathroll.
 */
public class Oozie {
  private static final String USER = System.getProperty("user.name");

  public static void main(String[] files) {
    try {
      JobConf cluster = new JobConf();
      install(cluster);
      LocalOozie.start();
      for (String file : files) {
        System.out.println(file + " " + run(file, cluster));
      }
      Runtime.getRuntime().halt(0);
    } catch (Throwable error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void install(Configuration cluster) throws Exception {
    File conf = new File(System.getProperty("oozie.home.dir"), "conf");
    FileUtils.copyDirectory(new File(System.getenv("HADOOP_HOME"), "etc"), new File(conf, "hadoop-conf"));
    new File(conf, "action-conf").mkdir();
    Configuration site = new Configuration(false);
    site.set("oozie.service.JPAService.create.db.schema", "true");
    site.set("oozie.action.ship.launcher.jar", "true");
    site.set("oozie.http.hostname", "localhost");
    site.set("oozie.launcher.default.memory.mb", "1024");
    site.set("oozie.service.ActionCheckerService.action.check.interval", "2");
    site.set("oozie.service.ActionCheckerService.action.check.delay", "2");
    site.set("oozie.service.CoordMaterializeTriggerService.scheduling.interval", "2");
    try (OutputStream out = new FileOutputStream(new File(conf, "oozie-site.xml"))) {
      site.writeXml(out);
    }
    FileSystem hdfs = FileSystem.get(cluster);
    for (File jar : new File(System.getenv("JARS"), "oozie").listFiles()) {
      String name = jar.getName();
      if (name.matches("(oozie-sharelib-|json-simple).*")) {
        String folder = name.contains("streaming") ? "mapreduce-streaming" : "oozie";
        hdfs.copyFromLocalFile(new Path(jar.getPath()), new Path("share/lib/" + folder + "/" + name));
      }
    }
  }

  private static String run(String file, JobConf cluster) throws Exception {
    Properties properties = new Properties();
    properties.load(new FileInputStream(file));
    properties.setProperty("nameNode", cluster.get("fs.defaultFS"));
    properties.setProperty("resourceManager", cluster.get("yarn.resourcemanager.address"));
    properties.setProperty(OozieClient.USER_NAME, USER);
    // Oozie's servlet does this for a real client.
    Configuration resolver = new Configuration(false);
    properties.forEach((name, value) -> resolver.set((String) name, (String) value));
    properties.replaceAll((name, value) -> resolver.get((String) name));

    OozieClient client = LocalOozie.getClient(USER);
    String id = properties.containsKey(OozieClient.COORDINATOR_APP_PATH) ? firstWorkflow(properties) : client.run(properties);
    WorkflowJob job;
    while ((job = client.getJobInfo(id)).getEndTime() == null && job.getStatus() != WorkflowJob.Status.SUSPENDED) {
      Thread.sleep(200);
    }
    StringBuilder report = new StringBuilder(job.getStatus().toString());
    for (WorkflowAction action : job.getActions()) {
      if (action.getErrorMessage() != null) {
        report.append(" " + action.getName() + ": " + action.getErrorMessage());
      } else if (action.getType().equals("map-reduce")) {
        JobID hadoopJob = JobID.forName(action.getExternalChildIDs().replace("application", "job"));
        new JobClient(cluster).getJob(hadoopJob).getCounters().getGroup("pathroll")
            .forEach(counter -> report.append(" " + counter.getName() + "=" + counter.getValue()));
      }
    }
    return report.toString();
  }

  private static String firstWorkflow(Properties properties) throws Exception {
    OozieClient client = LocalOozie.getCoordClient();
    String id = client.run(properties);
    for (int tries = 0; tries < 600; tries++, Thread.sleep(200)) {
      for (CoordinatorAction action : client.getCoordJobInfo(id).getActions()) {
        if (action.getExternalId() != null) {
          return action.getExternalId();
        }
      }
    }
    throw new IllegalStateException("the coordinator started no workflow");
  }
}
