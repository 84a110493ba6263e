package dev.sortie.pools.host.container;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.ImageName;
import dev.sortie.model.Json;
import dev.sortie.model.Threads;
import dev.sortie.pool.Launch;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;

/** Talks about one image to a node's runtime, in ways that end there as soon as the asking thread is interrupted. */
final class ImageCommands {
    private final Images images;
    private final ContainerRuntime engine;
    private final Launch.Image image;

    ImageCommands(Images images, ContainerRuntime engine, Launch.Image image) {
        this.images = images;
        this.engine = engine;
        this.image = image;
    }

    /** Its name, with a tag in any case: without one, Docker's engine would take them all. */
    String tagged() {
        ImageName name = ImageName.parse(images.fullName(image));
        return name + (name.version().isEmpty() ? ":latest" : "");
    }

    /** Makes a request of Docker's engine, and passes the reply's lines on. HTTP 1.0 keeps them free of chunk marks. */
    void askDocker(String methodAndPath, Consumer<String> lines) throws IOException {
        String login = images.needed(image).stream()
                .flatMap(it -> it.account().stream())
                .findFirst()
                .map(it -> Json.bytes(
                        Map.of("username", it.user(), "password", it.password().reveal())))
                .map(it -> "X-Registry-Auth: " + Base64.getUrlEncoder().encodeToString(it) + "\r\n")
                .orElse("");
        follow(
                "docker system dial-stdio",
                methodAndPath + " HTTP/1.0\r\n" + login + "Content-Length: 0\r\n\r\n",
                lines);
    }

    /** The script's input stays open for as long as this thread waits. */
    void follow(String script, String input, Consumer<String> lines) throws IOException {
        var unwanted = new CountDownLatch(1);
        var work = new FutureTask<Boolean>(() -> {
            images.shells().stream(
                    images.logIn(engine, image) + script,
                    out -> {
                        out.write(input.getBytes(UTF_8));
                        out.flush();
                        try {
                            unwanted.await();
                        } catch (InterruptedException e) {
                            Thread.currentThread().interrupt();
                        }
                    },
                    in -> {
                        new BufferedReader(new InputStreamReader(in, UTF_8))
                                .lines()
                                .forEach(lines);
                        unwanted.countDown();
                    });
            return true;
        });
        Threads.named("pull").newThread(work).start();
        try {
            Threads.result(work);
        } finally {
            unwanted.countDown();
        }
    }
}
