package org.apache.sqoop.lib;

public abstract class SqoopRecord {}
