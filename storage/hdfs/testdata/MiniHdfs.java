import java.io.BufferedReader;
import java.io.File;
import java.io.FileWriter;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Writer;
import java.lang.reflect.Field;
import java.security.MessageDigest;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.commons.codec.binary.Hex;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FsServerDefaults;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.server.datanode.DataNodeTestUtils;
import org.apache.hadoop.hdfs.server.namenode.EditLogFileOutputStream;
import org.apache.hadoop.hdfs.server.namenode.FSNamesystem;
import org.apache.hadoop.minikdc.MiniKdc;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.kerby.kerberos.kerb.client.KrbClient;

/**
 * Runs HDFS on the loopback address: "MiniHdfs ha|kerberos DIR". It writes a client's
 * configuration to DIR, and then answers each line of stdin with one that starts with "ok".
 */
public class MiniHdfs {
  private final Configuration conf = new HdfsConfiguration();
  private final Configuration client = new Configuration(false);
  private MiniDFSCluster cluster;
  private int active = 0;

  public static void main(String[] args) {
    try {
      MiniHdfs hdfs = new MiniHdfs();
      hdfs.start(args[0].equals("ha"), new File(args[1]));
      System.out.println("ok");
      BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
      for (String line; (line = in.readLine()) != null; ) {
        System.out.println("ok " + hdfs.obey(line.split(" ")));
      }
    } catch (Throwable failure) {
      failure.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  private void start(boolean ha, File dir) throws Exception {
    EditLogFileOutputStream.setShouldSkipFsyncForTesting(true);
    conf.setInt("dfs.blocksize", 1 << 20);
    conf.setInt("dfs.ls.limit", 3);
    conf.setInt("dfs.heartbeat.interval", 1);
    conf.set("dfs.datanode.hostname", "localhost");
    MiniDFSCluster.Builder builder = new MiniDFSCluster.Builder(conf, new File(dir, "data"));
    if (ha) {
      conf.set("hadoop.security.key.provider.path", "jceks://file" + new File(dir, "keys.jceks"));
      cluster = builder.nnTopology(MiniDFSNNTopology.simpleHATopology()).numDataNodes(2).build();
      cluster.transitionToActive(active);
      client.set("fs.defaultFS", "hdfs://${dfs.nameservices}");
      client.set("dfs.nameservices", "main");
      client.set("dfs.ha.namenodes.main", "nn0,nn1");
      for (int i = 0; i < 2; i++) {
        client.set("dfs.namenode.rpc-address.main.nn" + i, "127.0.0.1:" + cluster.getNameNodePort(i));
      }
      client.setInt("dfs.client.failover.max.attempts", 4);
    } else {
      startKerberos(dir);
      cluster = builder.build();
      client.set("fs.defaultFS", "hdfs://localhost:" + cluster.getNameNodePort());
    }
    cluster.waitActive();
    fs().setPermission(new Path("/"), new org.apache.hadoop.fs.permission.FsPermission((short) 0777));
    try (Writer out = new FileWriter(new File(dir, "core-site.xml"))) {
      client.writeXml(out);
    }
  }

  private void startKerberos(File dir) throws Exception {
    File kdcDir = new File(dir, "kdc");
    kdcDir.mkdirs();
    MiniKdc kdc = new MiniKdc(MiniKdc.createConf(), kdcDir);
    kdc.start();
    java.nio.file.Files.copy(kdc.getKrb5conf().toPath(), new File(dir, "krb5.conf").toPath());
    File serverKeys = new File(dir, "server.keytab");
    kdc.createPrincipal(serverKeys, "hdfs/localhost", "HTTP/localhost");
    kdc.createPrincipal(new File(dir, "user.keytab"), "keytab-user");
    kdc.createPrincipal("cache-user", "sample-password");
    KrbClient kinit = new KrbClient(kdc.getKrb5conf().getParentFile());
    kinit.setKdcHost(kdc.getHost());
    kinit.setKdcTcpPort(kdc.getPort());
    kinit.setAllowUdp(false);
    kinit.init();
    kinit.storeTicket(kinit.requestTgt("cache-user@" + kdc.getRealm(), "sample-password"), new File(dir, "user.cache"));

    client.set("hadoop.security.authentication", "kerberos");
    client.set("hadoop.rpc.protection", "privacy");
    client.set("dfs.data.transfer.protection", "privacy");
    client.set("dfs.namenode.kerberos.principal", "hdfs/localhost@" + kdc.getRealm());
    for (Map.Entry<String, String> entry : client) {
      conf.set(entry.getKey(), entry.getValue());
    }
    conf.set("dfs.datanode.kerberos.principal", "hdfs/localhost@" + kdc.getRealm());
    conf.set("dfs.web.authentication.kerberos.principal", "HTTP/localhost@" + kdc.getRealm());
    conf.set("dfs.namenode.keytab.file", serverKeys.getPath());
    conf.set("dfs.datanode.keytab.file", serverKeys.getPath());
    conf.set("dfs.encrypt.data.transfer.cipher.suites", "AES/CTR/NoPadding");
    conf.setBoolean("dfs.block.access.token.enable", true);
    conf.setBoolean("ignore.secure.ports.for.testing", true);
    UserGroupInformation.setConfiguration(conf);
  }

  private DistributedFileSystem fs() throws Exception {
    return cluster.getFileSystem(active);
  }

  private String obey(String[] words) throws Exception {
    switch (words[0]) {
      case "sha256":
        try (InputStream in = fs().open(new Path(words[1]))) {
          return Hex.encodeHexString(MessageDigest.getInstance("SHA-256").digest(in.readAllBytes()));
        }
      case "owner":
        return fs().getFileStatus(new Path(words[1])).getOwner();
      case "write-blocks": // PATH BLOCK-SIZE TEXT TIMES
        try (FSDataOutputStream out = fs().create(new Path(words[1]), false, 4096, (short) 2, Long.parseLong(words[2]))) {
          out.write((words[3] + "\n").repeat(Integer.parseInt(words[4])).getBytes("UTF-8"));
        }
        return "";
      case "write-unclosed": // PATH TEXT TIMES, flushing at every tenth
        FSDataOutputStream unclosed = fs().create(new Path(words[1]));
        for (int i = 0; i < 10; i++) {
          unclosed.write((words[2] + "\n").repeat(Integer.parseInt(words[3]) / 10).getBytes("UTF-8"));
          unclosed.hflush();
        }
        return "";
      case "delay-reports": // MILLIS
        cluster.getDataNodes().forEach(DataNodeTestUtils::pauseIBR);
        CompletableFuture.delayedExecutor(Long.parseLong(words[1]), TimeUnit.MILLISECONDS)
            .execute(() -> cluster.getDataNodes().forEach(DataNodeTestUtils::resumeIBR));
        return "";
      case "set-acl": // FOLDER ENTRIES
        fs().mkdirs(new Path(words[1]));
        fs().modifyAclEntries(new Path(words[1]), AclEntry.parseAclSpec(words[2], true));
        return "";
      case "mkdir":
        return "" + fs().mkdirs(new Path(words[1]));
      case "acl":
        return fs().getFileStatus(new Path(words[1])).getPermission() + " " + fs().getAclStatus(new Path(words[1])).getEntries();
      case "encrypt": // FOLDER KEY-SERVER, which clients are then told of
        FSNamesystem names = cluster.getNamesystem(active);
        names.getProvider().createKey("long", new KeyProvider.Options(conf).setBitLength(256));
        fs().mkdirs(new Path(words[1]));
        fs().createEncryptionZone(new Path(words[1]), "long");
        Field server = FsServerDefaults.class.getDeclaredField("keyProviderUri");
        server.setAccessible(true);
        server.set(names.getServerDefaults(), words[2]);
        return "";
      case "erasure-code":
        fs().mkdirs(new Path(words[1]));
        fs().enableErasureCodingPolicy("XOR-2-1-1024k");
        fs().setErasureCodingPolicy(new Path(words[1]), "XOR-2-1-1024k");
        fs().create(new Path(words[1], "striped")).close();
        return "";
      case "lease-millis":
        cluster.setLeasePeriod(Long.parseLong(words[1]), 3_600_000, active);
        return "";
      case "fail-over": // with a spell in which neither namenode is active
        cluster.transitionToStandby(active);
        Thread.sleep(500);
        cluster.transitionToActive(active = 1 - active);
        return "";
      case "stop-datanode":
        cluster.stopDataNode(0);
        return "";
      case "stop-namenodes":
        cluster.shutdownNameNodes();
        return "";
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }
}
