package org.apache.sqoop.lib;

public class BigDecimalSerializer {
  public static native java.math.BigDecimal readFields(java.io.DataInput in);
}
