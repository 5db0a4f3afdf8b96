import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;

/** `create NAME` makes an HBase table with the family cf; `scan NAME` prints its cells as TSV. */
public class Table {
  public static void main(String[] arguments) throws Exception {
    TableName name = TableName.valueOf(arguments[1]);
    try (Connection hbase = ConnectionFactory.createConnection()) {
      if (arguments[0].equals("create")) {
        hbase.getAdmin().createTable(
            TableDescriptorBuilder.newBuilder(name).setColumnFamily(ColumnFamilyDescriptorBuilder.of("cf")).build());
        return;
      }
      for (Result row : hbase.getTable(name).getScanner(new Scan())) {
        for (Cell cell : row.rawCells()) {
          System.out.write(CellUtil.cloneRow(cell));
          System.out.write('\t');
          System.out.write(CellUtil.cloneQualifier(cell));
          System.out.write('\t');
          System.out.write(CellUtil.cloneValue(cell));
          System.out.println();
        }
      }
    }
  }
}
