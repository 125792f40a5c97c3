import com.fasterxml.jackson.databind.ObjectMapper;
import io.joltcommunity.jolt.Chainr;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;

/** Usage: SPEC INPUT OUTPUT PASSES. Transforms JSON Lines and prints the CPU seconds of each pass. */
public class JoltTimer {
    public static void main(String[] args) throws Exception {
        var mapper = new ObjectMapper();
        var chain = Chainr.fromSpec(mapper.readValue(new File(args[0]), Object.class));
        // This thread's clock leaves out the JVM's collector and compiler threads, in Java's favour.
        var clock = ManagementFactory.getThreadMXBean();
        for (int pass = 0; pass < Integer.parseInt(args[3]); pass++) {
            long start = clock.getCurrentThreadCpuTime();
            try (var documents = mapper.readerFor(Object.class).readValues(new File(args[1]));
                    OutputStream output = new BufferedOutputStream(new FileOutputStream(args[2]), 1 << 16)) {
                while (documents.hasNextValue()) {
                    output.write(mapper.writeValueAsBytes(chain.transform(documents.nextValue())));
                    output.write('\n');
                }
            }
            System.out.println((clock.getCurrentThreadCpuTime() - start) / 1e9);
        }
    }
}
