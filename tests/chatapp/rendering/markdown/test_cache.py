from chatapp.rendering.markdown.cache import remembered


def test_the_least_recently_used_result_goes_when_memory_is_full():
    computed = []

    @remembered(megabytes=1)
    def inflate(letter):
        computed.append(letter)
        return letter * 400_000

    for letter in "abacab":
        inflate(letter)

    assert computed == ["a", "b", "c", "b"]
