// Job MODE: makes compiled code fault on null references, and then crashes if MODE asks for it.
public class Job {
    static int length(int[] array) {
        return array.length;
    }

    public static void main(String[] args) throws Exception {
        int caught = 0;
        for (int i = 1; i <= 2000000; i++) {
            try {
                length(i % 200000 == 0 ? null : new int[1]);
            } catch (NullPointerException e) {
                caught++;
            }
        }
        System.out.println("caught " + caught);
        if (args[0].equals("crash")) {
            java.lang.reflect.Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            ((sun.misc.Unsafe) field.get(null)).putInt(8, 1);
        }
    }
}
