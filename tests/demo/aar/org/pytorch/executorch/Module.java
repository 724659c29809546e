package org.pytorch.executorch;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Stands in for the AAR's class, with its signatures. It hands each input to the real ExecuTorch in
 * the program named by PTE_RUNNER. As in the AAR, each call overwrites the last one's output.
 */
public class Module {
    public static final int LOAD_MODE_MMAP = 1;

    private final Process runner;
    private float[] output;

    private Module(Process runner) {
        this.runner = runner;
    }

    public static Module load(String modelPath, int loadMode, int numThreads) {
        try {
            return new Module(new ProcessBuilder(System.getenv("PTE_RUNNER"), modelPath).start());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    public synchronized EValue[] forward(EValue... inputs) {
        long[] tokens = inputs[0].toTensor().longs;
        ByteBuffer request = ByteBuffer.allocate(8 + 8 * tokens.length);
        request.order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().put(tokens.length).put(tokens);
        try {
            runner.getOutputStream().write(request.array());
            runner.getOutputStream().flush();
            int count = (int) read(8).getLong();
            output = output == null ? new float[count] : output;
            read(4 * count).asFloatBuffer().get(output);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return new EValue[] {EValue.from(Tensor.fromBlob(output, new long[] {output.length}))};
    }

    private ByteBuffer read(int bytes) throws IOException {
        byte[] answer = runner.getInputStream().readNBytes(bytes);
        return ByteBuffer.wrap(answer).order(ByteOrder.LITTLE_ENDIAN);
    }
}
