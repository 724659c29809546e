package org.pytorch.executorch;

/** Stands in for the AAR's class, with its signatures. */
public class Tensor {
    long[] longs;
    private float[] floats;

    public static Tensor fromBlob(long[] data, long[] shape) {
        if (shape.length != 1 || shape[0] != data.length) {
            throw new IllegalArgumentException("the encoder takes a tensor of shape [length]");
        }
        Tensor tensor = new Tensor();
        tensor.longs = data;
        return tensor;
    }

    public static Tensor fromBlob(float[] data, long[] shape) {
        Tensor tensor = new Tensor();
        tensor.floats = data;
        return tensor;
    }

    public float[] getDataAsFloatArray() {
        Thread.yield(); // gives another thread's call the chance to overwrite it
        return floats.clone();
    }
}
