package other;

public class Part {
  public void readFields(java.io.DataInput in) {}
}
