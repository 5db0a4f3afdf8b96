import java.io.File;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.mapreduce.v2.MiniMRYarnCluster;

/** Starts HDFS and YARN in a folder, writes the clients' site files there, and then `ready`. */
public class Cluster {
  public static void main(String[] arguments) throws Exception {
    String folder = arguments[0], jars = arguments[1], user = System.getProperty("user.name");
    System.setProperty("test.build.data", folder + "/data");
    System.setProperty("java.io.tmpdir", folder);
    Configuration settings = new Configuration();
    settings.set("hadoop.tmp.dir", folder + "/tmp");
    settings.set(MiniDFSCluster.HDFS_MINIDFS_BASEDIR, folder + "/hdfs");
    settings.set("hadoop.proxyuser." + user + ".hosts", "*");
    settings.set("hadoop.proxyuser." + user + ".groups", "*");
    // Room for a master and two tasks.
    settings.set("yarn.minicluster.yarn.nodemanager.resource.memory-mb", System.getenv().getOrDefault("RIG_MEMORY", "4096"));
    settings.set("yarn.scheduler.capacity.maximum-am-resource-percent", "0.9");
    settings.set("yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", "99.9");
    // Without this, no container is ever killed for its memory.
    settings.set("mapreduce.minicluster.control-resource-monitoring", "true");
    // A JVM 17 alone reserves more address space than the default ratio of 2.1 allows.
    settings.set("yarn.nodemanager.vmem-pmem-ratio", "4");

    MiniDFSCluster hdfs = new MiniDFSCluster.Builder(settings).build();
    hdfs.getFileSystem().mkdirs(new Path("/user/" + user));
    MiniMRYarnCluster yarn = new MiniMRYarnCluster("rig", 1);
    yarn.init(settings);
    yarn.start();

    // Tasks then see only what a real cluster gives them.
    Configuration site = new Configuration(yarn.getConfig());
    site.unset("yarn.is.minicluster");
    site.set("yarn.application.classpath", jars);
    site.set("mapreduce.application.classpath", jars);
    // See RIG_QUICK in with-cluster.sh.
    if (System.getenv("RIG_SHARED") != null) {
      String options = System.getenv("RIG_JAVA_OPTIONS") + " -XX:SharedArchiveFile=" + folder + "/shared.jsa -cp " + System.getenv("RIG_SHARED") + ":$CLASSPATH";
      for (String name : new String[] {"yarn.app.mapreduce.am.admin-command-opts", "mapreduce.admin.map.child.java.opts", "mapreduce.admin.reduce.child.java.opts"}) {
        site.set(name, options);
      }
      // Each JVM would read all defaults four more times.
      for (Map.Entry<String, String> setting : site) {
        String[] sources = site.getPropertySources(setting.getKey());
        if (sources != null && sources.length == 1 && sources[0].endsWith("-default.xml")) site.unset(setting.getKey());
      }
    }
    for (String name : new String[] {"core", "hdfs", "yarn", "mapred"}) {
      try (OutputStream out = new FileOutputStream(folder + "/home/etc/" + name + "-site.xml")) {
        site.writeXml(out);
      }
    }
    new File(folder, "ready").createNewFile();
    Thread.sleep(Long.MAX_VALUE);
  }
}
