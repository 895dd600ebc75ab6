import java.io.*;
import org.apache.hadoop.io.*;

/** The key of the scores job: a first name and two surnames. */
public class PersonaWritableComparable implements WritableComparable<PersonaWritableComparable> {
  private final Text nombre = new Text(), primerApellido = new Text(), segundoApellido = new Text();

  public void write(DataOutput out) throws IOException {
    nombre.write(out);
    primerApellido.write(out);
    segundoApellido.write(out);
  }

  public void readFields(DataInput in) throws IOException {
    nombre.readFields(in);
    primerApellido.readFields(in);
    segundoApellido.readFields(in);
  }

  public int compareTo(PersonaWritableComparable other) {
    int order = nombre.compareTo(other.nombre);
    if (order == 0) order = primerApellido.compareTo(other.primerApellido);
    return order != 0 ? order : segundoApellido.compareTo(other.segundoApellido);
  }

  public int hashCode() {
    return 163 * (nombre.hashCode() + primerApellido.hashCode() + segundoApellido.hashCode());
  }
}
