"""Generated replies, from well-formed blocks to heaps of stray markup. Each Ω stands for a word."""

from hypothesis import strategies as st

BLOCKS = [
    "Plain Ω words.",
    "# Title Ω",
    "- one Ω\n- two",
    "1. First\n\n   ```sh\n   ls Ω\n\n   ```\n\n2. Second",
    "```python\nx = 1\n\ny = 'Ω'\n```",
    "````md\n```py\n\nΩ\n```\n````",
    "| a | b |\n|---|--:|\n| Ω | 2 | Ω |",
    "> Quoted Ω\n>\n> more",
    "$$\na\n=\n- b\n$$",
    "Let \\(x_1\\) cost $5 and **重要：**です",
    "[Ω](https://a.example 'Ω') ![Ω](https://a.example/i.png)",
    "<script>Ω</script><img src=x onerror=y><!-- Ω -->",
]
SCRAPS = [
    *'\n\n\n\n   \tΩΩΩ*_~`$|<>[]()\\"&#!-=:^中。',
    *("\n\n", "\r\n", "    ", "```", "```py", "~~~", "- ", "2. ", "12", "> ", "**", "$$", "\\(", "\\)", "\\[", "\\]"),
    *("|-|", "---", "<br>", "[ ] ", "](", "![", "[^1]", "https://a.example/", "javascript:x", "a@b.example"),
]

replies = st.lists(
    st.sampled_from([f"{block}\n\n" for block in BLOCKS] + BLOCKS + SCRAPS), min_size=4, max_size=40
).map("".join)
