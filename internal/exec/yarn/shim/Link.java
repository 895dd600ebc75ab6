package marfil;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hadoop.security.AccessControlException;

/** The Java end of the link: reads Go's requests and answers each. See link/link.go. */
final class Link {
  /** The requests, in the order of link/ops.go. */
  enum Op {
    STAT, LIST, LIST_NEXT, HOSTS, QUALIFY, RESOLVE, OPEN, READ, CREATE, WRITE, SYNC, CLOSE,
    RENAME, REMOVE, PRUNE, LOCK,
    BEGIN, EMIT, RECEIVE, PROGRESS, ALIVE, DONE, FAIL,
    PLATFORM, ROOM, GET, SET, SPLIT, SUBMIT, STATUS, DIAGNOSE, KILL
  }

  private enum Status { OK, FAILED, NOT_FOUND, EXISTS, DENIED, UNSUPPORTED, LOCKED }

  /** Reads a request's fields from the link and adds the reply's. */
  interface Handler {
    void handle(Op op) throws Exception;
  }

  /** A lock is held by someone else. */
  static final class LockedException extends IOException {
    private static final long serialVersionUID = 1;
  }

  private static final int MAX_FRAME = 16 << 20;
  private static final int MAX_MESSAGE = 1 << 16;
  private static final int HEADER = 5;

  private final DataInputStream in;
  private final OutputStream out;
  private final DataOutputBuffer reply = new DataOutputBuffer();
  private ByteBuffer request = ByteBuffer.allocate(0);

  Link(InputStream in, OutputStream out) {
    this.in = new DataInputStream(new BufferedInputStream(in));
    this.out = out;
  }

  /** Answers requests until Go closes the link or dies. */
  void serve(Handler handler) throws IOException {
    for (Op op; (op = receive()) != null; ) {
      Status status = Status.OK;
      clearReply();
      try {
        handler.handle(op);
      } catch (Exception e) {
        Exception cause = e instanceof RemoteException ? ((RemoteException) e).unwrapRemoteException() : e;
        status = classify(cause);
        clearReply();
        put(describe(cause));
      }
      ByteBuffer.wrap(reply.getData()).putInt(reply.getLength() - HEADER).put((byte) status.ordinal());
      try {
        out.write(reply.getData(), 0, reply.getLength());
        out.flush();
      } catch (IOException brokenPipe) {
        return;
      }
    }
  }

  private Op receive() throws IOException {
    try {
      int length = in.readInt();
      int op = in.readUnsignedByte();
      if (length < 0 || length > MAX_FRAME || op >= Op.values().length) {
        throw new IOException("the job's binary sent something that is not a marfil request");
      }
      if (request.capacity() < length) {
        request = ByteBuffer.allocate(length);
      }
      in.readFully(request.array(), 0, length);
      request = ByteBuffer.wrap(request.array(), 0, length);
      return Op.values()[op];
    } catch (EOFException closed) {
      return null;
    }
  }

  private void clearReply() throws IOException {
    reply.reset();
    reply.write(new byte[HEADER]);
  }

  private static Status classify(Exception e) {
    if (e instanceof FileNotFoundException) {
      return Status.NOT_FOUND;
    } else if (e instanceof FileAlreadyExistsException) {
      return Status.EXISTS;
    } else if (e instanceof AccessControlException || e instanceof java.nio.file.AccessDeniedException) {
      return Status.DENIED;
    } else if (e instanceof UnsupportedOperationException) {
      return Status.UNSUPPORTED;
    }
    return e instanceof LockedException ? Status.LOCKED : Status.FAILED;
  }

  /** Returns the message without the server's stack trace, which remote errors carry. */
  private static String describe(Exception e) {
    String message = e instanceof IOException && e.getMessage() != null ? e.getMessage() : e.toString();
    return clip(message.split("\n\tat ", 2)[0]);
  }

  static String clip(String message) {
    return message.substring(0, Math.min(message.length(), MAX_MESSAGE));
  }

  long number() {
    return request.getLong();
  }

  /** Returns a view of the next field, valid until the next request. */
  ByteBuffer view() {
    int length = (int) number();
    ByteBuffer field = ByteBuffer.wrap(request.array(), request.position(), length);
    request.position(request.position() + length);
    return field;
  }

  byte[] bytes() {
    byte[] field = new byte[(int) number()];
    request.get(field);
    return field;
  }

  String string() {
    return new String(bytes(), StandardCharsets.UTF_8);
  }

  /** Returns all the remaining fields. */
  String[] strings() {
    java.util.List<String> all = new java.util.ArrayList<>();
    while (more()) {
      all.add(string());
    }
    return all.toArray(new String[0]);
  }

  boolean more() {
    return request.hasRemaining();
  }

  Link put(long number) throws IOException {
    reply.writeLong(number);
    return this;
  }

  Link put(byte[] bytes, int length) throws IOException {
    reply.writeLong(length);
    reply.write(bytes, 0, length);
    return this;
  }

  /** Adds a field of the stream's next bytes. */
  Link put(DataInputStream source, int length) throws IOException {
    reply.writeLong(length);
    reply.write(source, length);
    return this;
  }

  Link put(byte[] bytes) throws IOException {
    return put(bytes, bytes.length);
  }

  Link put(String text) throws IOException {
    return put((text == null ? "" : text).getBytes(StandardCharsets.UTF_8));
  }
}
