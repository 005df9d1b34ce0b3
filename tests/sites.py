"""Model-written pages of documentation sites. Text between « and » must be translated."""

import re

DOCUSAURUS = """\
---
sidebar_label: «Settings»
slug: /the/settings
---

import Tabs from '@theme/Tabs';
import {
  TabItem,
} from '@theme/TabItem';

export const Version = () => {
  const name = "the } version";

  return <b>Don't say {name}</b>;
};

## «Change the settings» \\{#settings}

:::warning
«The old settings are deleted.»
:::

:::tip[«Save» **«time»**]

«Use the default settings.»

:::

<Tabs groupId="system" values={[{label: 'a > b', value: "c"}]}>
  <TabItem value="linux" label="«On Linux»" default>
    «Open the settings file.»

    - «Save it.»
    - «Close it.»

    ```sh
    open the file
    ```
  </TabItem>
  <TabItem value="mac">«Ask a friend.»</TabItem>
  <TabItem value="other">«Try again.»</TabItem>
</Tabs>

{/* don't change this line */}

«The current version is» {props.version}«, says» <Version size={{a: 1}} /> «here.»

<details>
<summary>«More text»</summary>

<img src={require('./a.png').default} alt="«A window»" style={{title: "no title"}} />

«Press» <Kbd>the key</Kbd> «or» <Link to="/the/page">«this link»</Link> «for» $x < {y}$.

</details>

<CodeBlock language="sh">
  Open the file
</CodeBlock>
"""

MKDOCS = """\
# «Save a file» { #save-a-file }

!!! warning "«Data loss»"
    «The old file is deleted.»

    ???+ note inline end "«More text»"

        «You cannot undo this.»

            open the file

!!! note
    «The name must be unique.»
«This is outside.»

=== "«On Linux»"
    «Open the file manager.»

=== "«Elsewhere»"

    1. «Ask a friend.»

/// tip | «Details»
    attrs: {class: one}

«The file is saved in the home folder.»
///

/// note

«The name must be unique.»

///

{* ../src/save_file.py hl[3] *}

--8<-- "shared/footer.md"

[TOC]

![«A window»](window.png){ width="300" .shadow } «and» [«a link»](a.md){.button} «here»

«Press» ++ctrl+shift+s++ «to» ==«save»== «the file» :material-check: «with» [save][package.save].

::: package.module.save
    options:
      show_source: false

<div class="grid" markdown>
«Some» `open code` «text»
</div>

*[HTML]: «Hyper Text»
"""

HUGO = """\
+++
title = "«Install the server»"
description = '''«How to install it.»'''
tags = ["first steps"]
+++

{{< note >}}
«Make a copy of the database first.»
{{< /note >}}

{{% alert title="«Warning»" color="warning" %}}
«This deletes all files.»
{{% /alert %}}

{{< highlight bash >}}
Server start

Remove old files.
{{< /highlight >}}

1. «Do this:»

   {{< tabs name="download" >}}
   {{< tab name="linux" codelang="bash" >}}
   Get the file
   {{< /tab >}}
   {{% tab name="other" %}}
   «Ask a friend.»
   {{% /tab %}}
   {{< /tabs >}}

«Each» {{< term text="«storage volume»" id="volume" >}} «has» {{< mark >}}«a name»{{< /mark >}}.

> [!WARNING]
> «The password is not saved.»

> [!tip]- «Save time»
> «Use a key.»
"""

JEKYLL = """\
---
title: >-
  «A long title»
parent: «First steps»
nav_order: 2
layout: default page
header: dark
hero: {tagline: "«Quick and small»", image: a.png}
---

{% highlight ruby linenos %}
Puts the name
{% endhighlight %}

«Run:» {% highlight sh %}
remove old files
{% endhighlight %}

«So» $ a_1 + b $ «is» %% the note %% «small» ^the-id

{% comment %}
A note for authors.
{% endcomment %}

{% if page.old %}
«this page is old»
{% endif %}

{% include image.html url="a.png"
   caption="«A window»" %}

«See» [[Other page|that page]]«, the sum» $$a + b$$ «or» \\(x^2 + y\\) «for» {{ site.name }}.
$$
first
- second
$$

\\begin{align}
first &= second
\\end{align}
"""

VITEPRESS = """\
<script setup>
import Chart from './Chart.vue'
</script>

::: details «Click here» {open}
«Some text.»
:::

::: code-group
<<< @/snippets/open.js
:::

<Chart :title="the.title" @click="open the file" />

«A» <Badge type="info" text="«new»" /> «word.»
"""


def unmarked(page):
    return re.sub("[«»]", "", page)


def in_capitals(page):
    return re.sub("«(.*?)»", lambda found: found[1].upper(), page)
