package org.heedful;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * A bundle's encoder.pte, for Python to call.
 *
 * <p>It takes and returns bytes, because pyjnius picks the wrong overloads of ExecuTorch's own
 * methods: a list of tokens would become float16.
 */
public final class Encoder {
    private static final int THREADS = 1; // a message is too short to gain from more

    private final Module module;

    public Encoder(String path) {
        module = Module.load(path, Module.LOAD_MODE_MMAP, THREADS);
    }

    /**
     * Little-endian int64 tokens to little-endian float32 features.
     *
     * <p>Synchronized until the output is copied, because the next call overwrites it.
     */
    public synchronized byte[] encode(byte[] tokenBytes) {
        long[] tokens = new long[tokenBytes.length / Long.BYTES];
        ByteBuffer.wrap(tokenBytes).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(tokens);
        EValue input = EValue.from(Tensor.fromBlob(tokens, new long[] {tokens.length}));
        float[] features = module.forward(input)[0].toTensor().getDataAsFloatArray();
        ByteBuffer output = ByteBuffer.allocate(features.length * Float.BYTES);
        output.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().put(features);
        return output.array();
    }
}
