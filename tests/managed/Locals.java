// Parks with variables of each kind that --locals reads.
public class Locals {
    @Deprecated
    <T> void call(String name, long offset, double ratio, T nothing, boolean quiet) throws Exception {
        java.io.File file = new java.io.File("reads", name);
        String password = "hunter2";
        for (int round = -3; ; round++) {
            try {
                new java.util.concurrent.Semaphore(0).acquire();
            } catch (IllegalStateException e) {
            }
        }
    }

    public static void main(String[] args) throws Exception {
        new Locals().call(args[0] + ".bam", 1L << 40, 0.1, null, true);
    }
}
