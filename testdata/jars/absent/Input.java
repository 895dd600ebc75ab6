package com.esotericsoftware.kryo.io;

public class Input {
  public Input(java.io.InputStream in) {}
}
